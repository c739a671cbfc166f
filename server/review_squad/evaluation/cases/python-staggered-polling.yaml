language: python
reviewer: correctness
fault: Each lambda reads the loop variable when it runs, so with several feeds every scheduled job polls the last feed and the others are never polled.
files:
  reader/polling.py: |
    class Poller:
        def __init__(self, scheduler, client, inbox):
            self.scheduler = scheduler
            self.client = client
            self.inbox = inbox

        def poll(self, feed):
            for entry in self.client.entries(feed.url):
                self.inbox.add(feed.id, entry)

        def refresh(self, feeds):
            for feed in feeds:
                self.scheduler.enter(0, 1, self.poll, (feed,))
            self.scheduler.run()
  reader/inbox.py: |
    class Inbox:
        def __init__(self):
            self.entries = {}

        def add(self, feed_id, entry):
            self.entries.setdefault((feed_id, entry.guid), entry)

        def refresh(self, cutoff):
            self.entries = {k: e for k, e in self.entries.items() if e.published >= cutoff}
  reader/main.py: |
    import sched

    from reader.inbox import Inbox
    from reader.polling import Poller


    def collect(client, feeds):
        inbox = Inbox()
        Poller(sched.scheduler(), client, inbox).refresh(feeds)
        return inbox
faulty:
  - path: reader/polling.py
    old: |
      class Poller:
    new: |
      STAGGER_SECONDS = 2


      class Poller:
  - path: reader/polling.py
    old: |2
              for feed in feeds:
                  self.scheduler.enter(0, 1, self.poll, (feed,))
    new: |2
              for position, feed in enumerate(feeds):
                  delay = position * STAGGER_SECONDS
                  self.scheduler.enter(delay, 1, lambda: self.poll(feed))
clean:
  - path: reader/polling.py
    old: |
      class Poller:
    new: |
      STAGGER_SECONDS = 2


      class Poller:
  - path: reader/polling.py
    old: |2
              for feed in feeds:
                  self.scheduler.enter(0, 1, self.poll, (feed,))
    new: |2
              for position, feed in enumerate(feeds):
                  delay = position * STAGGER_SECONDS
                  self.scheduler.enter(delay, 1, self.poll, argument=(feed,))
at:
  - path: reader/polling.py
    quote: |-
      self.scheduler.enter(delay, 1, lambda: self.poll(feed))
needs: []
