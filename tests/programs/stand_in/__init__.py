"""A loopback stand-in for the Messages API, written from its documentation."""
