"""A model server on loopback that speaks HTTP/1.1 or HTTP/2, and fails as its script says."""

import asyncio
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field

import h2.config
import h2.connection
import h2.events
import h2.settings
import h11

RESET, CLOSE, STALL = "reset", "close", "stall"


@dataclass
class Script:
    """A step is bytes to send, a function that must become true first, or a way to fail.

    `left` is set when the proxy leaves before the script is over.
    """

    steps: object
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)
    status: int = 200
    left: threading.Event = field(default_factory=threading.Event)
    sent: int = 0


class Wires:
    """`script` is a Script, or a function from the request's body to one. `versions` lists what each request spoke."""

    def __init__(self, tls=None):
        self.script, self.bodies, self.versions = None, [], []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._server = self._call(asyncio.start_server(self._connected, "127.0.0.1", 0, ssl=tls, backlog=512))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def __enter__(self):
        return self

    def __exit__(self, *arguments):
        self._call(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _stop(self):
        self._server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _connected(self, reader, writer):
        tls = writer.get_extra_info("ssl_object")
        side = (Http2 if tls and tls.selected_alpn_protocol() == "h2" else Http1)(writer)
        playing, bodies = {}, {}
        with suppress(OSError, asyncio.CancelledError):
            while data := await reader.read(1 << 16):
                for stream, kind, value in side.receive(data):
                    if kind == "data":
                        bodies.setdefault(stream, bytearray()).extend(value)
                    elif kind == "end":
                        playing[stream] = asyncio.create_task(self._play(side, stream, bytes(bodies.pop(stream, b""))))
                    elif stream in playing:
                        playing[stream].cancel()
        for task in playing.values():
            task.cancel()
        writer.transport.abort()

    async def _play(self, side, stream, body):
        self.bodies.append(body)
        self.versions.append(side.version)
        script = self.script(body) if callable(self.script) else self.script
        side.start(stream, script.status, {"content-type": script.content_type, **script.headers})
        try:
            for step in script.steps:
                if isinstance(step, bytes):
                    await side.send(stream, step)
                    script.sent += len(step)
                    await asyncio.sleep(0)
                elif step in (RESET, CLOSE):
                    return side.reset(stream) if step == RESET else side.writer.close()
                else:
                    while step == STALL or not step():
                        await asyncio.sleep(0.005)
            side.end(stream)
        except (OSError, asyncio.CancelledError):
            script.left.set()


class Http1:
    version = "HTTP/1.1"

    def __init__(self, writer):
        self.writer, self._state = writer, h11.Connection(h11.SERVER)

    def receive(self, data):
        self._state.receive_data(data)
        while (event := self._state.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
            if isinstance(event, h11.Data):
                yield 0, "data", event.data
            elif isinstance(event, h11.EndOfMessage):
                yield 0, "end", None

    def start(self, stream, status, headers):
        self.writer.write(self._state.send(h11.Response(status_code=status, headers=list(headers.items()))))

    async def send(self, stream, data):
        self.writer.write(self._state.send(h11.Data(data=data)))
        await self.writer.drain()

    def end(self, stream):
        self.writer.write(self._state.send(h11.EndOfMessage()))
        with suppress(h11.LocalProtocolError):
            self._state.start_next_cycle()

    def reset(self, stream):
        self.writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.writer.transport.abort()


class Http2:
    version = "HTTP/2"

    def __init__(self, writer):
        self.writer, self._state = writer, h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
        self._state.initiate_connection()
        self._state.update_settings({h2.settings.SettingCodes.INITIAL_WINDOW_SIZE: 1 << 30})
        self._state.increment_flow_control_window(1 << 30)
        self._flush()

    def receive(self, data):
        for event in self._state.receive_data(data):
            if isinstance(event, h2.events.DataReceived):
                self._state.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                yield event.stream_id, "data", event.data
            elif isinstance(event, h2.events.StreamEnded):
                yield event.stream_id, "end", None
            elif isinstance(event, h2.events.StreamReset):
                yield event.stream_id, "cancel", None
        self._flush()

    def start(self, stream, status, headers):
        self._state.send_headers(stream, [(":status", str(status)), *headers.items()])
        self._flush()

    async def send(self, stream, data):
        rest = memoryview(data)
        while rest:
            while not (room := min(self._state.local_flow_control_window(stream), self._state.max_outbound_frame_size)):
                await asyncio.sleep(0.005)
            self._state.send_data(stream, bytes(rest[:room]))
            rest = rest[room:]
            self._flush()
            await self.writer.drain()

    def end(self, stream):
        self._state.end_stream(stream)
        self._flush()

    def reset(self, stream):
        self._state.reset_stream(stream, 2)
        self._flush()

    def _flush(self):
        self.writer.write(self._state.data_to_send())
