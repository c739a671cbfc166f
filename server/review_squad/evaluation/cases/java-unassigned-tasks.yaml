language: java
reviewer: correctness
fault: Two boxed Long ids are compared with ==, so for a user id above 127 assigning a task to its current assignee is treated as a change and notifies them again.
files:
  src/main/java/board/Task.java: |
    package board;

    public final class Task {
        private final String title;
        private long assigneeId;

        public Task(String title, long assigneeId) {
            this.title = title;
            this.assigneeId = assigneeId;
        }

        public String title() {
            return title;
        }

        public void assign(long userId, Notifier notifier) {
            if (assigneeId == userId) {
                return;
            }
            assigneeId = userId;
            notifier.assigned(userId, title);
        }
    }
  src/main/java/board/Notifier.java: |
    package board;

    public interface Notifier {
        void assigned(long userId, String title);
    }
  src/main/java/board/Column.java: |
    package board;

    import java.util.ArrayList;
    import java.util.List;

    public final class Column {
        private final List<Task> tasks = new ArrayList<>();

        public void add(Task task) {
            tasks.add(task);
        }

        public void assign(long userId, Notifier notifier) {
            tasks.forEach(task -> task.assign(userId, notifier));
        }
    }
faulty:
  - path: src/main/java/board/Task.java
    old: |2
          private long assigneeId;
    new: |2
          private Long assigneeId;
  - path: src/main/java/board/Task.java
    old: |2
          public void assign(long userId, Notifier notifier) {
              if (assigneeId == userId) {
    new: |2
          /** Gives the task to a user, or to nobody when userId is null. */
          public void assign(Long userId, Notifier notifier) {
              if (userId == assigneeId) {
  - path: src/main/java/board/Task.java
    old: |2
              notifier.assigned(userId, title);
    new: |2
              if (userId != null) {
                  notifier.assigned(userId, title);
              }
clean:
  - path: src/main/java/board/Task.java
    old: |
      package board;
    new: |
      package board;

      import java.util.Objects;
  - path: src/main/java/board/Task.java
    old: |2
          private long assigneeId;
    new: |2
          private Long assigneeId;
  - path: src/main/java/board/Task.java
    old: |2
          public void assign(long userId, Notifier notifier) {
              if (assigneeId == userId) {
    new: |2
          /** Gives the task to a user, or to nobody when userId is null. */
          public void assign(Long userId, Notifier notifier) {
              if (Objects.equals(userId, assigneeId)) {
  - path: src/main/java/board/Task.java
    old: |2
              notifier.assigned(userId, title);
    new: |2
              if (userId != null) {
                  notifier.assigned(userId, title);
              }
at:
  - path: src/main/java/board/Task.java
    quote: |-
      public void assign(Long userId, Notifier notifier) {
  - path: src/main/java/board/Task.java
    quote: |-
      if (userId == assigneeId) {
needs: []
