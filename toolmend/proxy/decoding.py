from toolmend.proxy.messages import decoded as decoded
