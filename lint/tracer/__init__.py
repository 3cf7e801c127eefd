"""The value tracer: an abstract interpreter that runs only code on the way to a request."""
