from toolmend.proxy.reporting.publisher import mark as mark
