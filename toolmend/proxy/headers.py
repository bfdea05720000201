from toolmend.proxy.messages import plain_headers as plain_headers
