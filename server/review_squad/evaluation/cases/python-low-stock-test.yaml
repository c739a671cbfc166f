language: python
reviewer: tests
fault: The new test asserts a two-element tuple, which is always true, so it passes whether or not the alert is sent.
files:
  stock/levels.py: |
    class Stock:
        def __init__(self, counts, alert, threshold=5):
            self.counts = dict(counts)
            self.alert = alert
            self.threshold = threshold

        def take(self, sku, quantity):
            before = self.counts[sku]
            if quantity > before:
                raise ValueError(f"only {before} of {sku} left")
            self.counts[sku] = after = before - quantity
            if after < self.threshold <= before:
                self.alert(sku, after)
  stock/alerts.py: |
    import logging

    log = logging.getLogger(__name__)


    def alert(sku, left):
        log.warning("%s is down to %d", sku, left)
  tests/test_levels.py: |
    from stock.levels import Stock


    def test_take_lowers_the_count():
        stock = Stock({"bolt": 20}, alert=lambda sku, left: None)
        stock.take("bolt", 3)
        assert stock.counts == {"bolt": 17}
faulty:
  - path: tests/test_levels.py
    old: |2
          assert stock.counts == {"bolt": 17}
    new: |2
          assert stock.counts == {"bolt": 17}


      def test_alerts_once_when_stock_falls_below_the_threshold():
          sent = []
          stock = Stock({"bolt": 6}, alert=lambda sku, left: sent.append((sku, left)))
          stock.take("bolt", 2)
          stock.take("bolt", 1)
          assert (
              sent == [("bolt", 4)],
              "only the take that crosses the threshold should alert",
          )
clean:
  - path: tests/test_levels.py
    old: |2
          assert stock.counts == {"bolt": 17}
    new: |2
          assert stock.counts == {"bolt": 17}


      def test_alerts_once_when_stock_falls_below_the_threshold():
          sent = []
          stock = Stock({"bolt": 6}, alert=lambda sku, left: sent.append((sku, left)))
          stock.take("bolt", 2)
          stock.take("bolt", 1)
          assert sent == [("bolt", 4)], (
              "only the take that crosses the threshold should alert"
          )
at:
  - path: tests/test_levels.py
    quote: |-
      assert (
  - path: tests/test_levels.py
    quote: |-
      sent == [("bolt", 4)],
  - path: tests/test_levels.py
    quote: |-
      "only the take that crosses the threshold should alert",
needs: []
