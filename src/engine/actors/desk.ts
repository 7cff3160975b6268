import { sameJson } from "../../json/compare.ts";
import { keyText, type ObjectKey } from "../../kube/objects.ts";
import type { Mailbox, Request } from "../define/cluster.ts";
import type { Actor } from "./actor.ts";

/** One standing request, and the answer to it. A changed request is a new ticket. */
export interface Ticket<Body = unknown, Answer = unknown> extends Request<Body, Answer> {
  readonly requester: Actor;
  readonly owner: Actor;
  /** The owner has observed with this request before it. */
  considered: boolean;
  answer: Answer | undefined;
}

export interface Ask {
  to: Mailbox<unknown, unknown>;
  key: ObjectKey;
  body: unknown;
}

export function addressOf({ to, key }: Pick<Ask, "to" | "key">): string {
  return `${to.name} ${keyText(key)}`;
}

/** Mailboxes are told apart by name, which is all that their types rest on. */
export function isFor<Body, Answer>(
  ticket: Ticket,
  mailbox: Mailbox<Body, Answer>,
): ticket is Ticket<Body, Answer> {
  return ticket.to.name === mailbox.name;
}

/** An actor's requests to others and theirs to it. Each side wakes the other only when its part changes. */
export class Desk {
  sent: ReadonlyMap<string, Ticket> = NOTHING;
  /** By requester, oldest first. */
  received: Map<Actor, Ticket> | undefined;

  constructor(private readonly actor: Actor) {}

  /** Several actors ask things of this one. */
  get shared(): boolean {
    return (this.received?.size ?? 0) > 1;
  }

  /** Replaces this actor's requests. */
  send(asks: ReadonlyMap<string, Ask>): void {
    const { actor } = this;
    const trigger = { cause: "request", object: actor.object };
    const sent = new Map<string, Ticket>();
    for (const [address, { to, key, body }] of asks) {
      let ticket = this.sent.get(address);
      if (!ticket || ticket.paused !== actor.paused || !sameJson(ticket.body, body)) {
        const owner = actor.population.sibling(to.name).actorFor(key);
        const from = { uid: actor.uid, ...actor.object };
        ticket = {
          to,
          from,
          paused: actor.paused,
          body,
          requester: actor,
          owner,
          considered: false,
          // The pass that asked has read this answer, so it must be woken if the answer goes.
          answer: ticket && sameJson(ticket.body, body) ? ticket.answer : undefined,
        };
        (owner.desk.received ??= new Map()).set(actor, ticket);
        owner.hurry(trigger, actor.fresh);
      }
      sent.set(address, ticket);
    }
    for (const [address, { owner }] of this.sent) {
      if (sent.has(address)) continue;
      owner.desk.received?.delete(actor);
      owner.hurry(trigger, actor.fresh);
    }
    this.sent = sent.size > 0 ? sent : NOTHING;
  }

  /** After a pass that failed: the answers stand, and a restored requester stops waiting for its first. */
  repeatAnswers(): void {
    this.answer(new Map([...(this.received?.values() ?? [])].map((ticket) => [ticket, ticket.answer])));
  }

  /** Replaces this actor's answers. */
  answer(answers: ReadonlyMap<Request<unknown, unknown>, unknown>): void {
    const trigger = { cause: "answer", object: this.actor.object };
    for (const ticket of this.received?.values() ?? []) {
      const answer = answers.get(ticket);
      if (!sameJson(answer, ticket.answer) || (!ticket.considered && ticket.requester.restoring)) {
        ticket.answer = answer;
        ticket.requester.wake(trigger, this.actor.fresh);
      }
      ticket.considered = true;
    }
  }
}

const NOTHING: ReadonlyMap<string, Ticket> = new Map();
