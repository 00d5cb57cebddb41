"""What `tag` does when its tags mark entities: spans in, spans out, and scores of spans."""
