"""From predictions to decisions: rows that have none of the classes, and a precision to meet."""
