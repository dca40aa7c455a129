"""From a received file to stored rows."""
