"""A cbuffer beside another layout: a host struct's, another packing rule's, or its own once repacked."""
