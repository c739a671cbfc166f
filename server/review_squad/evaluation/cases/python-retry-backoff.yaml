language: python
reviewer: style
fault: The docstring still promises a fixed one-second wait and three attempts, while the code now makes five attempts with a doubling wait.
files:
  uploader/retry.py: |
    import time

    ATTEMPTS = 3


    def with_retries(action, sleep=time.sleep):
        """Try action up to three times, waiting one second between attempts."""
        for attempt in range(ATTEMPTS):
            try:
                return action()
            except ConnectionError:
                if attempt == ATTEMPTS - 1:
                    raise
                sleep(1)
  uploader/sync.py: |
    from functools import partial

    from uploader.retry import with_retries


    def upload_folder(bucket, folder):
        for path in sorted(folder.iterdir()):
            if path.is_file():
                with_retries(partial(bucket.put, path.name, path.read_bytes()))
  tests/test_retry.py: |
    from unittest.mock import Mock

    from uploader.retry import with_retries


    def test_returns_the_first_success():
        action = Mock(side_effect=[ConnectionError(), "stored"])
        assert with_retries(action, sleep=Mock()) == "stored"
        assert action.call_count == 2
faulty:
  - path: uploader/retry.py
    old: |
      ATTEMPTS = 3
    new: |
      ATTEMPTS = 5
      FIRST_WAIT_SECONDS = 0.5
  - path: uploader/retry.py
    old: |2
                  sleep(1)
    new: |2
                  sleep(FIRST_WAIT_SECONDS * 2**attempt)
clean:
  - path: uploader/retry.py
    old: |
      ATTEMPTS = 3
    new: |
      ATTEMPTS = 5
      FIRST_WAIT_SECONDS = 0.5
  - path: uploader/retry.py
    old: |2
          """Try action up to three times, waiting one second between attempts."""
    new: |2
          """Try action up to ATTEMPTS times, doubling the wait after each failure."""
  - path: uploader/retry.py
    old: |2
                  sleep(1)
    new: |2
                  sleep(FIRST_WAIT_SECONDS * 2**attempt)
at:
  - path: uploader/retry.py
    quote: |-
      ATTEMPTS = 5
  - path: uploader/retry.py
    quote: |-
      """Try action up to three times, waiting one second between attempts."""
  - path: uploader/retry.py
    quote: |-
      sleep(FIRST_WAIT_SECONDS * 2**attempt)
needs:
  - path: uploader/retry.py
    quote: |-
      """Try action up to three times, waiting one second between attempts."""
