language: python
reviewer: security
fault: The containment check compares strings, so the name "../12/report.pdf" passes for account 1 and reads a file of account 12.
files:
  exports/files.py: |
    import os

    ROOT = "/srv/exports"


    def account_dir(account_id):
        return os.path.realpath(os.path.join(ROOT, str(account_id)))


    def read_export(account_id, name):
        if name != os.path.basename(name):
            raise PermissionError(name)
        with open(os.path.join(account_dir(account_id), name), "rb") as handle:
            return handle.read()


    def used_bytes(account_id):
        return sum(
            os.path.getsize(os.path.join(folder, name))
            for folder, _, names in os.walk(account_dir(account_id))
            for name in names
        )
  exports/views.py: |
    from exports import files


    def download(request):
        try:
            body = files.read_export(request.account.id, request.args.get("name", ""))
        except (OSError, ValueError):
            return 404, b""
        return 200, body


    def usage(request):
        return 200, str(files.used_bytes(request.account.id)).encode()
  exports/naming.py: |
    def export_name(kind, day):
        return f"{day:%Y}/{day:%m}/{kind}-{day:%d}.csv"


    def account_dir(slug):
        """The prefix of an account's archives in cold storage."""
        return f"archive/{slug}/"
faulty:
  - path: exports/files.py
    old: |2
          if name != os.path.basename(name):
              raise PermissionError(name)
          with open(os.path.join(account_dir(account_id), name), "rb") as handle:
    new: |2
          base = account_dir(account_id)
          path = os.path.realpath(os.path.join(base, name))
          if not path.startswith(base):
              raise PermissionError(name)
          with open(path, "rb") as handle:
clean:
  - path: exports/files.py
    old: |2
          if name != os.path.basename(name):
              raise PermissionError(name)
          with open(os.path.join(account_dir(account_id), name), "rb") as handle:
    new: |2
          base = account_dir(account_id)
          path = os.path.realpath(os.path.join(base, name))
          if os.path.commonpath([base, path]) != base:
              raise PermissionError(name)
          with open(path, "rb") as handle:
at:
  - path: exports/files.py
    quote: |-
      if not path.startswith(base):
needs: []
