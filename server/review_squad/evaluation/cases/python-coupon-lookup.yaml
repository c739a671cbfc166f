language: python
reviewer: correctness
fault: find_coupon now raises for an unknown code, but checkout.total still expects None, so a mistyped coupon crashes checkout instead of giving the full price and a notice.
files:
  store/coupons.py: |
    from dataclasses import dataclass


    @dataclass(frozen=True)
    class Coupon:
        code: str
        percent: int


    def normalise(code):
        return code.strip().upper()


    def find_coupon(db, code):
        row = db.execute(
            "SELECT code, percent FROM coupons WHERE code = ?", (normalise(code),)
        ).fetchone()
        return Coupon(*row) if row else None


    def describe(db, code):
        coupon = find_coupon(db, code)
        if coupon is None:
            return "No such coupon"
        return f"{coupon.code}: {coupon.percent}% off"
  store/checkout.py: |
    from store import coupons


    def subtotal(lines):
        return sum(line.cents * line.quantity for line in lines)


    def total(db, cart):
        cents = subtotal(cart.lines)
        if not cart.coupon_code:
            return cents, []
        coupon = coupons.find_coupon(db, cart.coupon_code)
        if coupon is None:
            return cents, ["That coupon is not valid."]
        return cents - cents * coupon.percent // 100, []
  scripts/partner_feed.py: |
    import csv


    def find_coupon(rows, code):
        return next((row for row in rows if row["code"] == code), None)


    def is_listed(path, code):
        with open(path, newline="", encoding="utf-8") as handle:
            return find_coupon(csv.DictReader(handle), code) is not None
  tests/test_coupons.py: |
    from store.coupons import normalise


    def test_codes_ignore_case_and_padding():
        assert normalise(" spring10 ") == "SPRING10"
faulty:
  - path: store/coupons.py
    old: |
      from dataclasses import dataclass
    new: |
      from dataclasses import dataclass


      class UnknownCoupon(LookupError):
          pass
  - path: store/coupons.py
    old: |2
          return Coupon(*row) if row else None
    new: |2
          if row is None:
              raise UnknownCoupon(code)
          return Coupon(*row)
  - path: store/coupons.py
    old: |2
          coupon = find_coupon(db, code)
          if coupon is None:
    new: |2
          try:
              coupon = find_coupon(db, code)
          except UnknownCoupon:
clean:
  - path: store/coupons.py
    old: |
      from dataclasses import dataclass
    new: |
      from dataclasses import dataclass


      class UnknownCoupon(LookupError):
          pass
  - path: store/coupons.py
    old: |2
          return Coupon(*row) if row else None
    new: |2
          if row is None:
              raise UnknownCoupon(code)
          return Coupon(*row)
  - path: store/coupons.py
    old: |2
          coupon = find_coupon(db, code)
          if coupon is None:
    new: |2
          try:
              coupon = find_coupon(db, code)
          except UnknownCoupon:
  - path: store/checkout.py
    old: |2
          coupon = coupons.find_coupon(db, cart.coupon_code)
          if coupon is None:
    new: |2
          try:
              coupon = coupons.find_coupon(db, cart.coupon_code)
          except coupons.UnknownCoupon:
at:
  - path: store/coupons.py
    quote: |-
      raise UnknownCoupon(code)
needs:
  - path: store/checkout.py
    quote: |-
      coupon = coupons.find_coupon(db, cart.coupon_code)
  - path: store/checkout.py
    quote: |-
      if coupon is None:
