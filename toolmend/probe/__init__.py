"""Measure an endpoint's tool calling, directly and through toolmend."""
