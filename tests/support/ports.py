from toolmend.proxy.launch.process import reserved_port


def free_port():
    """A port that is free now. Use `reserved_port` if it must stay so."""
    with reserved_port() as port:
        return port
