language: typescript
reviewer: correctness
fault: The order.shipped payload no longer has trackingCode, which the mail listener still reads, so every shipping email says "Track it with undefined".
files:
  src/bus.ts: |
    import { EventEmitter } from "node:events";

    export const bus = new EventEmitter();
  src/shipping.ts: |
    import { bus } from "./bus";

    export interface Order {
      id: string;
      email: string;
      state: "paid" | "shipped";
    }

    export interface Label {
      carrier: string;
      code: string;
    }

    export function markShipped(order: Order, label: Label): void {
      if (order.state === "shipped") return;
      order.state = "shipped";
      bus.emit("order.shipped", { orderId: order.id, email: order.email, trackingCode: label.code });
    }
  src/listeners/mail.ts: |
    import { bus } from "../bus";

    export function listen(send: (to: string, text: string) => void): void {
      bus.on("order.paid", (event) => {
        send(event.email, `We have your payment for order ${event.orderId}.`);
      });

      bus.on("order.shipped", (event) => {
        send(event.email, `Your order is on its way. Track it with ${event.trackingCode}.`);
      });
    }
  src/listeners/metrics.ts: |
    import { bus } from "../bus";

    export function listen(count: (name: string) => void): void {
      bus.on("order.paid", () => count("orders.paid"));
      bus.on("order.shipped", () => count("orders.shipped"));
    }
faulty:
  - path: src/shipping.ts
    old: |2
        bus.emit("order.shipped", { orderId: order.id, email: order.email, trackingCode: label.code });
    new: |2
        bus.emit("order.shipped", {
          orderId: order.id,
          email: order.email,
          tracking: { carrier: label.carrier, code: label.code },
        });
clean:
  - path: src/shipping.ts
    old: |2
        bus.emit("order.shipped", { orderId: order.id, email: order.email, trackingCode: label.code });
    new: |2
        bus.emit("order.shipped", {
          orderId: order.id,
          email: order.email,
          tracking: { carrier: label.carrier, code: label.code },
        });
  - path: src/listeners/mail.ts
    old: |2
          send(event.email, `Your order is on its way. Track it with ${event.trackingCode}.`);
    new: |2
          send(event.email, `Your order is on its way. Track it with ${event.tracking.code}.`);
at:
  - path: src/shipping.ts
    quote: |-
      bus.emit("order.shipped", {
  - path: src/shipping.ts
    quote: |-
      tracking: { carrier: label.carrier, code: label.code },
needs:
  - path: src/listeners/mail.ts
    quote: |-
      send(event.email, `Your order is on its way. Track it with ${event.trackingCode}.`);
