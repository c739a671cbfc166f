language: python
reviewer: security
fault: The dir query parameter is put into the ORDER BY clause unchecked, so a value such as ", (SELECT ...)" injects SQL.
files:
  catalog/listing.py: |
    PAGE_SIZE = 50


    def list_products(db, request):
        category = request.args.get("category", "all")
        rows = db.execute(
            "SELECT id, name, price_cents FROM products"
            " WHERE ? IN ('all', category)"
            " ORDER BY name LIMIT ?",
            (category, PAGE_SIZE),
        )
        return [to_json(row) for row in rows]


    def to_json(row):
        return {"id": row[0], "name": row[1], "price_cents": row[2]}
  catalog/feed.py: |
    import json


    def to_json(products):
        return json.dumps({"version": 2, "items": products}, sort_keys=True)


    def write_feed(path, products):
        path.write_text(to_json(products), encoding="utf-8")
  tests/test_listing.py: |
    from catalog.listing import to_json


    def test_row_becomes_a_product():
        assert to_json((1, "Lamp", 1999)) == {"id": 1, "name": "Lamp", "price_cents": 1999}
faulty:
  - path: catalog/listing.py
    old: |
      PAGE_SIZE = 50
    new: |
      PAGE_SIZE = 50
      SORT_COLUMNS = {"name": "name", "price": "price_cents", "created": "created_at"}
  - path: catalog/listing.py
    old: |2
          category = request.args.get("category", "all")
    new: |2
          category = request.args.get("category", "all")
          column = SORT_COLUMNS.get(request.args.get("sort"), "name")
          direction = request.args.get("dir", "asc").upper()
  - path: catalog/listing.py
    old: |2
              " ORDER BY name LIMIT ?",
    new: |2
              f" ORDER BY {column} {direction}, id LIMIT ?",
clean:
  - path: catalog/listing.py
    old: |
      PAGE_SIZE = 50
    new: |
      PAGE_SIZE = 50
      SORT_COLUMNS = {"name": "name", "price": "price_cents", "created": "created_at"}
  - path: catalog/listing.py
    old: |2
          category = request.args.get("category", "all")
    new: |2
          category = request.args.get("category", "all")
          column = SORT_COLUMNS.get(request.args.get("sort"), "name")
          direction = "DESC" if request.args.get("dir", "").lower() == "desc" else "ASC"
  - path: catalog/listing.py
    old: |2
              " ORDER BY name LIMIT ?",
    new: |2
              f" ORDER BY {column} {direction}, id LIMIT ?",
at:
  - path: catalog/listing.py
    quote: |-
      direction = request.args.get("dir", "asc").upper()
  - path: catalog/listing.py
    quote: |-
      f" ORDER BY {column} {direction}, id LIMIT ?",
needs: []
