"""Lines that share a block, request, job or session id, judged together."""
