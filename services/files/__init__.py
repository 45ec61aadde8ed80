"""Files that staff upload, read into `services.core.uploads.Upload`."""
