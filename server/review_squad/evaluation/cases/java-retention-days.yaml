language: java
reviewer: correctness
fault: The retention period is multiplied in int, so 30 days overflows to a negative number, the cutoff lands in the future and every recording is treated as expired.
files:
  src/main/java/recorder/Retention.java: |
    package recorder;

    import java.util.List;

    public final class Retention {
        private static final int KEEP_MILLIS = 7 * 24 * 60 * 60 * 1000;

        public List<Recording> expired(List<Recording> recordings, long nowMillis) {
            long cutoff = nowMillis - KEEP_MILLIS;
            return recordings.stream().filter(r -> r.startedMillis() < cutoff).toList();
        }
    }
  src/main/java/recorder/Recording.java: |
    package recorder;

    import java.nio.file.Path;

    public record Recording(Path file, long startedMillis) {}
  src/main/java/recorder/Cleaner.java: |
    package recorder;

    import java.io.IOException;
    import java.nio.file.Files;
    import java.time.Clock;
    import java.util.List;

    public final class Cleaner {
        private final Retention retention = new Retention();

        public void run(List<Recording> recordings, Clock clock) throws IOException {
            for (Recording recording : retention.expired(recordings, clock.millis())) {
                Files.deleteIfExists(recording.file());
            }
        }
    }
faulty:
  - path: src/main/java/recorder/Retention.java
    old: |
      package recorder;

      import java.util.List;
    new: |
      package recorder;

      import java.time.Instant;
      import java.util.List;
  - path: src/main/java/recorder/Retention.java
    old: |2
          private static final int KEEP_MILLIS = 7 * 24 * 60 * 60 * 1000;

          public List<Recording> expired(List<Recording> recordings, long nowMillis) {
              long cutoff = nowMillis - KEEP_MILLIS;
    new: |2
          private static final int DEFAULT_DAYS = 30;

          private final long keepMillis;

          public Retention() {
              this(DEFAULT_DAYS);
          }

          public Retention(int days) {
              if (days < 1) {
                  throw new IllegalArgumentException("days must be at least 1");
              }
              this.keepMillis = days * 24 * 60 * 60 * 1000;
          }

          public List<Recording> expired(List<Recording> recordings, Instant now) {
              long cutoff = now.toEpochMilli() - keepMillis;
  - path: src/main/java/recorder/Cleaner.java
    old: |2
              for (Recording recording : retention.expired(recordings, clock.millis())) {
    new: |2
              for (Recording recording : retention.expired(recordings, clock.instant())) {
clean:
  - path: src/main/java/recorder/Retention.java
    old: |
      package recorder;

      import java.util.List;
    new: |
      package recorder;

      import java.time.Instant;
      import java.util.List;
  - path: src/main/java/recorder/Retention.java
    old: |2
          private static final int KEEP_MILLIS = 7 * 24 * 60 * 60 * 1000;

          public List<Recording> expired(List<Recording> recordings, long nowMillis) {
              long cutoff = nowMillis - KEEP_MILLIS;
    new: |2
          private static final int DEFAULT_DAYS = 30;

          private final long keepMillis;

          public Retention() {
              this(DEFAULT_DAYS);
          }

          public Retention(int days) {
              if (days < 1) {
                  throw new IllegalArgumentException("days must be at least 1");
              }
              this.keepMillis = days * 24L * 60 * 60 * 1000;
          }

          public List<Recording> expired(List<Recording> recordings, Instant now) {
              long cutoff = now.toEpochMilli() - keepMillis;
  - path: src/main/java/recorder/Cleaner.java
    old: |2
              for (Recording recording : retention.expired(recordings, clock.millis())) {
    new: |2
              for (Recording recording : retention.expired(recordings, clock.instant())) {
at:
  - path: src/main/java/recorder/Retention.java
    quote: |-
      this.keepMillis = days * 24 * 60 * 60 * 1000;
needs: []
