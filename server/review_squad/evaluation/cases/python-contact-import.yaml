language: python
reviewer: correctness
fault: contacts is a generator that the limit check uses up, so the loop saves nothing for any file while the full count is still returned.
files:
  crm/importer.py: |
    import csv

    from crm.contacts import Contact


    def parse(row):
        return Contact(email=row["email"].strip().lower(), company=row.get("company") or "")


    def import_contacts(store, lines):
        count = 0
        for row in csv.DictReader(lines):
            if row.get("email"):
                store.save(parse(row))
                count += 1
        return count
  crm/contacts.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Contact:
        email: str
        company: str


    class Store:
        def __init__(self):
            self.by_email = {}

        def save(self, contact):
            self.by_email[contact.email] = contact
  crm/views.py: |
    import io

    from crm.importer import import_contacts

    MAX_UPLOAD = 1_000_000


    def upload(store, text):
        if len(text) > MAX_UPLOAD:
            return 413, "The file is too large"
        try:
            return 200, f"Imported {import_contacts(store, io.StringIO(text))} contacts"
        except ValueError as error:
            return 400, str(error)
faulty:
  - path: crm/importer.py
    old: |
      from crm.contacts import Contact
    new: |
      from crm.contacts import Contact

      MAX_CONTACTS = 5000
  - path: crm/importer.py
    old: |2
          count = 0
          for row in csv.DictReader(lines):
              if row.get("email"):
                  store.save(parse(row))
                  count += 1
    new: |2
          contacts = (parse(row) for row in csv.DictReader(lines) if row.get("email"))
          count = sum(1 for _ in contacts)
          if count > MAX_CONTACTS:
              raise ValueError(f"{count} contacts is over the limit of {MAX_CONTACTS}")
          for contact in contacts:
              store.save(contact)
clean:
  - path: crm/importer.py
    old: |
      from crm.contacts import Contact
    new: |
      from crm.contacts import Contact

      MAX_CONTACTS = 5000
  - path: crm/importer.py
    old: |2
          count = 0
          for row in csv.DictReader(lines):
              if row.get("email"):
                  store.save(parse(row))
                  count += 1
    new: |2
          contacts = [parse(row) for row in csv.DictReader(lines) if row.get("email")]
          count = len(contacts)
          if count > MAX_CONTACTS:
              raise ValueError(f"{count} contacts is over the limit of {MAX_CONTACTS}")
          for contact in contacts:
              store.save(contact)
at:
  - path: crm/importer.py
    quote: |-
      contacts = (parse(row) for row in csv.DictReader(lines) if row.get("email"))
  - path: crm/importer.py
    quote: |-
      count = sum(1 for _ in contacts)
  - path: crm/importer.py
    quote: |-
      for contact in contacts:
needs: []
