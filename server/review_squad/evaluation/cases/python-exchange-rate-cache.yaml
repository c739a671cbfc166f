language: python
reviewer: correctness
fault: Cache.put takes its lifetime in milliseconds but is given 900 seconds, so a rate expires after 0.9 seconds and nearly every lookup still calls the provider.
files:
  shop/cache.py: |
    import time


    def _now():
        return time.monotonic_ns() // 1_000_000


    class Cache:
        def __init__(self):
            self._entries = {}

        def get(self, key):
            value, deadline = self._entries.get(key, (None, 0))
            if deadline <= _now():
                self._entries.pop(key, None)
                return None
            return value

        def put(self, key, value, ttl):
            self._entries[key] = (value, _now() + ttl)

        def clear(self):
            self._entries.clear()
  shop/rates.py: |
    from decimal import Decimal


    class Rates:
        def __init__(self, provider):
            self._provider = provider

        def rate(self, base, quote):
            if base == quote:
                return Decimal(1)
            return Decimal(self._provider.fetch(base, quote))

        def convert(self, amount, base, quote):
            return amount * self.rate(base, quote)
  shop/sessions.py: |
    import json


    class SessionStore:
        def __init__(self, redis):
            self._redis = redis

        def put(self, key, value, ttl):
            """Keep the session for ttl seconds."""
            self._redis.setex(f"session:{key}", ttl, json.dumps(value))

        def get(self, key):
            raw = self._redis.get(f"session:{key}")
            return None if raw is None else json.loads(raw)
  tests/test_rates.py: |
    from decimal import Decimal
    from unittest.mock import Mock

    from shop.rates import Rates


    def test_convert_uses_provider_rate():
        provider = Mock(**{"fetch.return_value": "1.25"})
        assert Rates(provider).convert(Decimal(8), "GBP", "USD") == 10
faulty:
  - path: shop/rates.py
    old: |
      from decimal import Decimal
    new: |
      from decimal import Decimal

      from shop.cache import Cache

      RATE_TTL = 15 * 60
  - path: shop/rates.py
    old: |2
              self._provider = provider
    new: |2
              self._provider = provider
              self._cache = Cache()
  - path: shop/rates.py
    old: |2
              return Decimal(self._provider.fetch(base, quote))
    new: |2
              rate = self._cache.get((base, quote))
              if rate is None:
                  rate = Decimal(self._provider.fetch(base, quote))
                  self._cache.put((base, quote), rate, RATE_TTL)
              return rate
clean:
  - path: shop/rates.py
    old: |
      from decimal import Decimal
    new: |
      from decimal import Decimal

      from shop.cache import Cache

      RATE_TTL = 15 * 60 * 1000
  - path: shop/rates.py
    old: |2
              self._provider = provider
    new: |2
              self._provider = provider
              self._cache = Cache()
  - path: shop/rates.py
    old: |2
              return Decimal(self._provider.fetch(base, quote))
    new: |2
              rate = self._cache.get((base, quote))
              if rate is None:
                  rate = Decimal(self._provider.fetch(base, quote))
                  self._cache.put((base, quote), rate, RATE_TTL)
              return rate
at:
  - path: shop/rates.py
    quote: |-
      RATE_TTL = 15 * 60
  - path: shop/rates.py
    quote: |-
      self._cache.put((base, quote), rate, RATE_TTL)
needs:
  - path: shop/cache.py
    quote: |-
      return time.monotonic_ns() // 1_000_000
  - path: shop/cache.py
    quote: |-
      self._entries[key] = (value, _now() + ttl)
