language: java
reviewer: security
fault: Password reset codes now come from ThreadLocalRandom, whose output can be predicted from earlier codes, so someone who requests a few can work out another account's code.
files:
  src/main/java/auth/ResetCodes.java: |
    package auth;

    import java.util.UUID;

    public final class ResetCodes {
        public String next() {
            return UUID.randomUUID().toString();
        }
    }
  src/main/java/auth/PasswordReset.java: |
    package auth;

    import java.time.Duration;

    public final class PasswordReset {
        public interface Pending {
            void put(long accountId, String code, Duration lifetime);
        }

        private final ResetCodes codes = new ResetCodes();

        public String begin(Pending pending, long accountId) {
            String code = codes.next();
            pending.put(accountId, code, Duration.ofMinutes(15));
            return code;
        }
    }
  src/main/java/auth/Backoff.java: |
    package auth;

    import java.time.Duration;
    import java.util.concurrent.ThreadLocalRandom;

    public final class Backoff {
        private int failures;

        public Duration next() {
            failures = Math.min(failures + 1, 6);
            return Duration.ofMillis((100L << failures) + ThreadLocalRandom.current().nextInt(100));
        }
    }
faulty:
  - path: src/main/java/auth/ResetCodes.java
    old: |
      import java.util.UUID;
    new: |
      import java.util.Random;
      import java.util.concurrent.ThreadLocalRandom;
  - path: src/main/java/auth/ResetCodes.java
    old: |2
          public String next() {
              return UUID.randomUUID().toString();
    new: |2
          private static final String ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
          private static final int LENGTH = 26;

          public String next() {
              Random random = ThreadLocalRandom.current();
              StringBuilder code = new StringBuilder(LENGTH);
              for (int i = 0; i < LENGTH; i++) {
                  code.append(ALPHABET.charAt(random.nextInt(ALPHABET.length())));
              }
              return code.toString();
clean:
  - path: src/main/java/auth/ResetCodes.java
    old: |
      import java.util.UUID;
    new: |
      import java.security.SecureRandom;
  - path: src/main/java/auth/ResetCodes.java
    old: |2
          public String next() {
              return UUID.randomUUID().toString();
    new: |2
          private static final String ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
          private static final int LENGTH = 26;
          private static final SecureRandom RANDOM = new SecureRandom();

          public String next() {
              StringBuilder code = new StringBuilder(LENGTH);
              for (int i = 0; i < LENGTH; i++) {
                  code.append(ALPHABET.charAt(RANDOM.nextInt(ALPHABET.length())));
              }
              return code.toString();
at:
  - path: src/main/java/auth/ResetCodes.java
    quote: |-
      Random random = ThreadLocalRandom.current();
  - path: src/main/java/auth/ResetCodes.java
    quote: |-
      code.append(ALPHABET.charAt(random.nextInt(ALPHABET.length())));
needs: []
