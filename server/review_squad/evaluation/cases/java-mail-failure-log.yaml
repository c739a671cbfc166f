language: java
reviewer: security
fault: Relay is a record with a password component, so logging it after a failed send writes the mail password to the log.
files:
  src/main/java/mail/Relay.java: |
    package mail;

    import java.util.Map;

    public record Relay(String host, int port, String user, String password) {
        public static Relay from(Map<String, String> env) {
            return new Relay(
                    env.get("SMTP_HOST"),
                    Integer.parseInt(env.getOrDefault("SMTP_PORT", "587")),
                    env.get("SMTP_USER"),
                    env.get("SMTP_PASSWORD"));
        }
    }
  src/main/java/mail/Transport.java: |
    package mail;

    import java.io.IOException;

    public interface Transport {
        void send(Relay relay, String messageId, byte[] body) throws IOException;
    }
  src/main/java/mail/Mailer.java: |
    package mail;

    import java.io.IOException;
    import java.util.List;

    public final class Mailer {
        private final Transport transport;
        private final List<Relay> relays;

        public Mailer(Transport transport, List<Relay> relays) {
            this.transport = transport;
            this.relays = List.copyOf(relays);
        }

        public void deliver(String messageId, byte[] body) throws IOException {
            IOException failure = new IOException("no relay took " + messageId);
            for (Relay relay : relays) {
                try {
                    transport.send(relay, messageId, body);
                    return;
                } catch (IOException e) {
                    failure.addSuppressed(e);
                }
            }
            throw failure;
        }
    }
  src/main/java/metrics/Relay.java: |
    package metrics;

    public record Relay(String host, int port) {
        @Override
        public String toString() {
            return host + ":" + port;
        }
    }
faulty:
  - path: src/main/java/mail/Mailer.java
    old: |
      import java.util.List;

      public final class Mailer {
    new: |+
      import java.util.List;
      import java.util.logging.Level;
      import java.util.logging.Logger;

      public final class Mailer {
          private static final Logger LOG = Logger.getLogger(Mailer.class.getName());

  - path: src/main/java/mail/Mailer.java
    old: |2
                  } catch (IOException e) {
    new: |2
                  } catch (IOException e) {
                      LOG.log(Level.WARNING, e, () -> "could not send " + messageId + " via " + relay);
clean:
  - path: src/main/java/mail/Mailer.java
    old: |
      import java.util.List;

      public final class Mailer {
    new: |+
      import java.util.List;
      import java.util.logging.Level;
      import java.util.logging.Logger;

      public final class Mailer {
          private static final Logger LOG = Logger.getLogger(Mailer.class.getName());

  - path: src/main/java/mail/Mailer.java
    old: |2
                  } catch (IOException e) {
    new: |2
                  } catch (IOException e) {
                      LOG.log(Level.WARNING, e, () -> "could not send " + messageId + " via " + relay.host());
at:
  - path: src/main/java/mail/Mailer.java
    quote: |-
      LOG.log(Level.WARNING, e, () -> "could not send " + messageId + " via " + relay);
needs:
  - path: src/main/java/mail/Relay.java
    quote: |-
      public record Relay(String host, int port, String user, String password) {
