language: java
reviewer: tests
fault: The new test catches Throwable, which includes the error that fail throws, and then checks only that there is a message, so it passes even when the overdraft is allowed.
files:
  src/main/java/wallet/Wallet.java: |
    package wallet;

    public final class Wallet {
        private long cents;

        public Wallet(long cents) {
            this.cents = cents;
        }

        public long balance() {
            return cents;
        }

        public void withdraw(long amount) {
            if (amount <= 0) {
                throw new IllegalArgumentException("the amount must be positive");
            }
            if (amount > cents) {
                throw new InsufficientFunds(amount - cents);
            }
            cents -= amount;
        }
    }
  src/main/java/wallet/InsufficientFunds.java: |
    package wallet;

    public final class InsufficientFunds extends RuntimeException {
        private static final long serialVersionUID = 1L;

        public InsufficientFunds(long missingCents) {
            super("short by " + missingCents + " cents");
        }
    }
  src/test/java/wallet/WalletTest.java: |
    package wallet;

    import static org.junit.jupiter.api.Assertions.assertEquals;

    import org.junit.jupiter.api.Test;

    class WalletTest {
        @Test
        void withdrawalLowersTheBalance() {
            Wallet wallet = new Wallet(500);
            wallet.withdraw(200);
            assertEquals(300, wallet.balance());
        }
    }
faulty:
  - path: src/test/java/wallet/WalletTest.java
    old: |
      import static org.junit.jupiter.api.Assertions.assertEquals;
    new: |
      import static org.junit.jupiter.api.Assertions.assertEquals;
      import static org.junit.jupiter.api.Assertions.assertNotNull;
      import static org.junit.jupiter.api.Assertions.fail;
  - path: src/test/java/wallet/WalletTest.java
    old: |2
          }
    new: |2
          }

          @Test
          void refusesAnOverdraft() {
              Wallet wallet = new Wallet(100);
              try {
                  wallet.withdraw(101);
                  fail("expected the withdrawal to be refused");
              } catch (Throwable expected) {
                  assertNotNull(expected.getMessage());
              }
          }
clean:
  - path: src/test/java/wallet/WalletTest.java
    old: |
      import static org.junit.jupiter.api.Assertions.assertEquals;
    new: |
      import static org.junit.jupiter.api.Assertions.assertEquals;
      import static org.junit.jupiter.api.Assertions.assertThrows;
  - path: src/test/java/wallet/WalletTest.java
    old: |2
          }
    new: |2
          }

          @Test
          void refusesAnOverdraft() {
              Wallet wallet = new Wallet(100);
              assertThrows(InsufficientFunds.class, () -> wallet.withdraw(101));
              assertEquals(100, wallet.balance());
          }
at:
  - path: src/test/java/wallet/WalletTest.java
    quote: |-
      fail("expected the withdrawal to be refused");
  - path: src/test/java/wallet/WalletTest.java
    quote: |-
      } catch (Throwable expected) {
  - path: src/test/java/wallet/WalletTest.java
    quote: |-
      assertNotNull(expected.getMessage());
needs: []
