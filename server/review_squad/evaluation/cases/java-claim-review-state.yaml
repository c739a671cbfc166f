language: java
reviewer: correctness
fault: ClaimFile stores a state by its ordinal, so putting IN_REVIEW in the middle makes saved approved claims load as in review and saved rejected claims load as approved.
files:
  src/main/java/claims/ClaimState.java: |
    package claims;

    public enum ClaimState {
        SUBMITTED("Submitted"),
        APPROVED("Approved"),
        REJECTED("Rejected");

        private final String label;

        ClaimState(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }

        public boolean isOpen() {
            return this == SUBMITTED;
        }
    }
  src/main/java/claims/Claim.java: |
    package claims;

    public record Claim(long id, long cents, ClaimState state) {
        public Claim moveTo(ClaimState next) {
            if (!state.isOpen()) {
                throw new IllegalStateException("claim " + id + " is closed");
            }
            return new Claim(id, cents, next);
        }
    }
  src/main/java/claims/ClaimFile.java: |
    package claims;

    import java.io.DataInput;
    import java.io.DataOutput;
    import java.io.IOException;

    public final class ClaimFile {
        public static void write(DataOutput out, Claim claim) throws IOException {
            out.writeLong(claim.id());
            out.writeLong(claim.cents());
            out.writeByte(claim.state().ordinal());
        }

        public static Claim read(DataInput in) throws IOException {
            return new Claim(in.readLong(), in.readLong(), ClaimState.values()[in.readByte()]);
        }
    }
  src/main/java/claims/Dashboard.java: |
    package claims;

    import java.util.List;

    public final class Dashboard {
        public long openCents(List<Claim> claims) {
            return claims.stream().filter(c -> c.state().isOpen()).mapToLong(Claim::cents).sum();
        }
    }
faulty:
  - path: src/main/java/claims/ClaimState.java
    old: |2
          SUBMITTED("Submitted"),
    new: |2
          SUBMITTED("Submitted"),
          IN_REVIEW("In review"),
  - path: src/main/java/claims/ClaimState.java
    old: |2
              return this == SUBMITTED;
    new: |2
              return switch (this) {
                  case SUBMITTED, IN_REVIEW -> true;
                  case APPROVED, REJECTED -> false;
              };
clean:
  - path: src/main/java/claims/ClaimState.java
    old: |2
          REJECTED("Rejected");
    new: |2
          REJECTED("Rejected"),
          IN_REVIEW("In review");
  - path: src/main/java/claims/ClaimState.java
    old: |2
              return this == SUBMITTED;
    new: |2
              return switch (this) {
                  case SUBMITTED, IN_REVIEW -> true;
                  case APPROVED, REJECTED -> false;
              };
at:
  - path: src/main/java/claims/ClaimState.java
    quote: |-
      IN_REVIEW("In review"),
needs:
  - path: src/main/java/claims/ClaimFile.java
    quote: |-
      return new Claim(in.readLong(), in.readLong(), ClaimState.values()[in.readByte()]);
