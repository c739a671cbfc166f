language: python
reviewer: correctness
fault: The base consumer acknowledges a message only when handle returns a true value, so the new bare return for a non-image upload puts that message back on the queue for ever.
files:
  workers/base.py: |
    import logging

    log = logging.getLogger(__name__)


    class Consumer:
        topic = ""

        def __init__(self, broker):
            self.broker = broker

        def handle(self, message):
            raise NotImplementedError

        def run(self):
            for message in self.broker.subscribe(self.topic):
                try:
                    done = self.handle(message)
                except OSError:
                    log.exception("could not process %s", message.id)
                    done = False
                if done:
                    self.broker.ack(message)
                else:
                    self.broker.requeue(message)
  workers/thumbnails.py: |
    from workers.base import Consumer

    SIZES = (64, 256)


    class ThumbnailConsumer(Consumer):
        topic = "uploads"

        def __init__(self, broker, images):
            super().__init__(broker)
            self.images = images

        def handle(self, message):
            source = self.images.load(message.key)
            resized = [source.fit(size) for size in SIZES]
            return self.images.save_all(message.key, resized)
  workers/signals.py: |
    import signal


    class Shutdown:
        def __init__(self):
            self.requested = False
            signal.signal(signal.SIGTERM, self.handle)

        def handle(self, signum, frame):
            self.requested = True
faulty:
  - path: workers/thumbnails.py
    old: |
      from workers.base import Consumer

      SIZES = (64, 256)
    new: |
      import logging

      from workers.base import Consumer

      log = logging.getLogger(__name__)

      SIZES = (64, 256)
      IMAGE_TYPES = {"image/jpeg", "image/png", "image/webp"}
  - path: workers/thumbnails.py
    old: |2
          def handle(self, message):
    new: |2+
          def handle(self, message):
              media_type = message.content_type.partition(";")[0].strip().lower()
              if media_type not in IMAGE_TYPES:
                  log.info("skipping %s of type %s", message.key, media_type)
                  return

clean:
  - path: workers/thumbnails.py
    old: |
      from workers.base import Consumer

      SIZES = (64, 256)
    new: |
      import logging

      from workers.base import Consumer

      log = logging.getLogger(__name__)

      SIZES = (64, 256)
      IMAGE_TYPES = {"image/jpeg", "image/png", "image/webp"}
  - path: workers/thumbnails.py
    old: |2
          def handle(self, message):
    new: |2+
          def handle(self, message):
              media_type = message.content_type.partition(";")[0].strip().lower()
              if media_type not in IMAGE_TYPES:
                  log.info("skipping %s of type %s", message.key, media_type)
                  return True

at:
  - path: workers/thumbnails.py
    quote: |-
      if media_type not in IMAGE_TYPES:
  - path: workers/thumbnails.py
    quote: |-
      log.info("skipping %s of type %s", message.key, media_type)
  - path: workers/thumbnails.py
    quote: |-
      log.info("skipping %s of type %s", message.key, media_type)
                  return
needs:
  - path: workers/base.py
    quote: |-
      done = self.handle(message)
  - path: workers/base.py
    quote: |-
      if done:
  - path: workers/base.py
    quote: |-
      self.broker.requeue(message)
