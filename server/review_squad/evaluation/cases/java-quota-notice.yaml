language: java
reviewer: correctness
fault: The quota.nearlyFull message takes the limit first and the amount used second, so a user with 95 of 100 GB is told they have used 100 GB of a 95 GB plan.
files:
  src/main/resources/messages.properties: |
    share.received=A folder was shared with you: {0}
    quota.full=Your {0} GB plan is full. Uploads are paused.
    quota.nearlyFull=Your {0} GB plan is nearly full: you have used {1} GB.
    trash.emptied={0} files were removed from the trash.
  src/main/java/drive/Messages.java: |
    package drive;

    import java.text.MessageFormat;
    import java.util.ResourceBundle;

    public final class Messages {
        private final ResourceBundle bundle = ResourceBundle.getBundle("messages");

        public String format(String key, Object... arguments) {
            return MessageFormat.format(bundle.getString(key), arguments);
        }
    }
  src/main/java/drive/Notices.java: |
    package drive;

    import java.util.Optional;

    public final class Notices {
        private final Messages messages = new Messages();

        public String shared(String folder) {
            return messages.format("share.received", folder);
        }

        public Optional<String> quota(int usedGb, int limitGb) {
            if (usedGb >= limitGb) {
                return Optional.of(messages.format("quota.full", limitGb));
            }
            return Optional.empty();
        }
    }
  src/main/java/drive/Sizes.java: |
    package drive;

    public final class Sizes {
        public static String format(int usedGb, int limitGb) {
            return usedGb + " / " + limitGb + " GB";
        }
    }
faulty:
  - path: src/main/java/drive/Notices.java
    old: |
      public final class Notices {
    new: |+
      public final class Notices {
          private static final double WARN_AT = 0.9;

  - path: src/main/java/drive/Notices.java
    old: |2
              }
    new: |2
              }
              if (usedGb >= limitGb * WARN_AT) {
                  return Optional.of(messages.format("quota.nearlyFull", usedGb, limitGb));
              }
clean:
  - path: src/main/java/drive/Notices.java
    old: |
      public final class Notices {
    new: |+
      public final class Notices {
          private static final double WARN_AT = 0.9;

  - path: src/main/java/drive/Notices.java
    old: |2
              }
    new: |2
              }
              if (usedGb >= limitGb * WARN_AT) {
                  return Optional.of(messages.format("quota.nearlyFull", limitGb, usedGb));
              }
at:
  - path: src/main/java/drive/Notices.java
    quote: |-
      return Optional.of(messages.format("quota.nearlyFull", usedGb, limitGb));
needs:
  - path: src/main/resources/messages.properties
    quote: |-
      quota.nearlyFull=Your {0} GB plan is nearly full: you have used {1} GB.
