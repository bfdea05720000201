"""One exchange: the repairs of its request and its reply, written once for all protocols."""
