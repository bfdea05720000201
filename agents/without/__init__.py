"""mitmproxy scripts that each turn off a feature for which toolmend has no option."""
