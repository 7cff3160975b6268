import { setup, type ActorLogic, type AnyMachineSnapshot, type AnyStateMachine, type Snapshot } from "xstate";
import { dig } from "../../json/narrow.ts";
import type { ObjectKey } from "../../kube/objects.ts";
import { UserError } from "../../log/user-error.ts";
import { named, type Effects, type NamedEffect } from "./effects.ts";

const PHASES = ["pending", "ready", "finalizing", "deleted"] as const;
export type Phase = (typeof PHASES)[number];

/** The engine sends these. `unknown`, `faulted` and `gone` stand in for an observation that could not be made. */
export type ChartEvent<Seen> = { type: "observed"; seen: Seen } | { type: "unknown" | "faulted" | "gone" };

/** An XState state node, with its projections beside it. */
export interface State<Seen, Guard = string, Effect = string, Target = string> {
  /** Makes this a deciding state. The first guard that holds wins, and the last transition has none. */
  always?: { guard?: Guard; target: Target }[];
  /** The effect that the engine performs, and retries, for as long as the actor is here. */
  invoke?: { src: Effect };
  /** One sentence for the person on call. */
  reason?(seen: Seen): string;
  /** The object that the actor waits for. */
  blocker?(seen: Seen): ObjectKey | undefined;
  /** Holds the status back, for a state that is usually left at once. */
  holdStatusMs?: number;
}

type Branch<Seen, Guard, Effect, Name extends string, Path extends string> = State<
  Seen,
  Guard,
  Effect,
  `#${Path}`
> & {
  states?: Record<Name, State<Seen, Guard, Effect, NoInfer<Name> | `#${Path}`>>;
};

type Leaf<P extends Phase, Name extends string> = [Name] extends [never]
  ? P
  : `${P}.${Exclude<Name, "deciding">}`;

type Path<P extends string, R extends string, F extends string, D extends string> = NoInfer<
  Phase | `pending.${P}` | `ready.${R}` | `finalizing.${F}` | `deleted.${D}`
>;

type Phases<Seen> = Record<Phase, State<Seen> & { states?: Record<string, State<Seen>> }>;

/** A statechart over observations of type `Seen`, which rests in the states called `Name`. */
export interface Chart<Seen = unknown, Name extends string = string> {
  readonly machine: AnyStateMachine;
  /** A snapshot that rests in a state. Restoring it starts no invocation. */
  snapshotIn(state: string): AnyMachineSnapshot;
  /** `pending.awaitingChannel` for a snapshot. */
  stateOf(snapshot: AnyMachineSnapshot): Name;
  /** A state's declaration, by its full name. */
  declared(state: string): State<Seen> | undefined;
  /** What the snapshot's invocations ask for. */
  effectsOf(snapshot: AnyMachineSnapshot, seen: Seen): NamedEffect[];
}

export interface ChartSetup<Seen, Guard, Effect> {
  /**
   * Every observation enters `pending.deciding`. A target is a sibling's name or `#phase.name`, and a phase
   * starts in its first state. The engine adds `pending.syncing` and `pending.faulted`.
   */
  createMachine<
    P extends string,
    R extends string = never,
    F extends string = never,
    D extends string = never,
  >(config: {
    id: string;
    states: {
      pending: Branch<Seen, Guard, Effect, P, Path<P, R, F, D>>;
      ready: Branch<Seen, Guard, Effect, R, Path<P, R, F, D>>;
      finalizing: Branch<Seen, Guard, Effect, F, Path<P, R, F, D>>;
      deleted: Branch<Seen, Guard, Effect, D, Path<P, R, F, D>>;
    };
  }): Chart<
    Seen,
    Leaf<"pending", P | "syncing" | "faulted"> | Leaf<"ready", R> | Leaf<"finalizing", F> | Leaf<"deleted", D>
  >;
}

interface Implementations<Seen, Guard extends string, Effect extends string> {
  guards: Record<Guard, (seen: Seen) => boolean>;
  effects: Record<Effect, (seen: Seen) => Effects>;
}

/** XState's `setup()` for a controller: guards and effects are functions of the observation. */
export function statechart<Seen>(): {
  setup<Guard extends string = never, Effect extends string = never>(
    implementations: Implementations<Seen, Guard, Effect>,
  ): ChartSetup<Seen, Guard, Effect>;
};
export function statechart<Seen>(): {
  setup(implementations: Implementations<Seen, string, string>): { createMachine(config: never): unknown };
} {
  return {
    setup: (implementations) => ({
      createMachine: ({ id, states }: { id: string; states: Phases<Seen> }) =>
        build(id, states, implementations),
    }),
  };
}

/** An invocation does nothing itself: while it is alive, the engine's executor performs its effect. */
const invocation: ActorLogic<Snapshot<undefined>, { type: string }> = {
  getInitialSnapshot: () => ({ status: "active", output: undefined, error: undefined }),
  transition: (snapshot) => snapshot,
  getPersistedSnapshot: (snapshot) => snapshot,
};

function build<Seen>(
  id: string,
  given: Phases<Seen>,
  { guards, effects }: Implementations<Seen, string, string>,
): Chart<Seen> {
  checkContract(id, given, Object.keys(guards), Object.keys(effects));
  const phases = { ...given, pending: { states: { syncing: {}, faulted: {}, ...given.pending.states } } };
  const declared = statesOf(phases);
  const node = ({ always, invoke }: State<Seen>): object => ({ always, invoke });
  const types: { events?: ChartEvent<Seen> } = {};

  const machine = setup({
    types,
    // An `always` transition sees the event that began the step, so no context need be copied to hold it.
    guards: mapValues(
      guards,
      (holds) =>
        ({ event }: { event: ChartEvent<Seen> }) =>
          event.type === "observed" && holds(event.seen),
    ),
    actors: mapValues(effects, () => invocation),
  }).createMachine({
    id: `(${id})`,
    description: id,
    initial: "pending",
    options: { maxIterations: 100 },
    on: {
      observed: ".pending.deciding",
      unknown: ".pending.syncing",
      faulted: ".pending.faulted",
      gone: ".deleted",
    },
    states: mapValues<Phases<Seen>[Phase], object>(phases, ({ states = {}, ...phase }, name) => ({
      ...node(phase),
      id: name,
      initial: Object.keys(states)[0],
      states: mapValues(states, node),
    })),
  });

  const snapshots = new Map<string, AnyMachineSnapshot>();
  return {
    machine,
    snapshotIn(state) {
      const [phase = "", substate] = state.split(".");
      const snapshot =
        snapshots.get(state) ?? machine.resolveState({ value: substate ? { [phase]: substate } : phase });
      snapshots.set(state, snapshot);
      return snapshot;
    },
    declared: (state) => declared.get(state),
    stateOf: ({ value }) =>
      typeof value === "string" ? value : [...Object.keys(value), ...Object.values(value)].join("."),
    effectsOf: (snapshot, seen) =>
      Object.values(snapshot.children).flatMap((child) => {
        const name = String(dig(child, "src"));
        return named(name, effects[name]?.(seen));
      }),
  };
}

function statesOf<Seen>(phases: Phases<Seen>): Map<string, State<Seen>> {
  return new Map(
    Object.entries(phases).flatMap(([phase, branch]) => [
      [phase, branch] as const,
      ...Object.entries(branch.states ?? {}).map(([name, state]) => [`${phase}.${name}`, state] as const),
    ]),
  );
}

/** The compiler checks most of this, but a user's file is loaded without one. */
function checkContract<Seen>(id: string, phases: Phases<Seen>, guards: string[], effects: string[]): void {
  const refuse = (problem: string): never => {
    throw new UserError(`The chart "${id}" cannot run: ${problem}.`);
  };
  if (Object.keys(phases).sort().join() !== PHASES.toSorted().join()) {
    refuse(`its top-level states must be exactly ${PHASES.join(", ")}`);
  }
  if (!phases.pending.states?.deciding?.always)
    refuse("it needs a state pending.deciding with `always` transitions");
  const states = statesOf(phases);
  for (const [name, state] of states) {
    const { always = [], invoke } = state;
    const allowed = [
      "always",
      "invoke",
      "reason",
      "blocker",
      "holdStatusMs",
      ...(name in phases ? ["states"] : []),
    ];
    const stray = Object.keys(state).find((key) => !allowed.includes(key));
    if (stray) refuse(`${name} has \`${stray}\`, but a state may have only ${allowed.join(", ")}`);
    if (always.at(-1)?.guard !== undefined) refuse(`the last transition of ${name} must have no guard`);
    if (invoke && !effects.includes(invoke.src))
      refuse(`${name} invokes "${invoke.src}", which is not an effect`);
    for (const { guard, target } of always) {
      const path = target.startsWith("#") ? target.slice(1) : name.replace(/[^.]*$/, target);
      if (guard !== undefined && !guards.includes(guard))
        refuse(`${name} uses "${guard}", which is not a guard`);
      if (!states.has(path)) refuse(`${name} leads to "${target}", which is not a state`);
    }
  }
}

function mapValues<A, B>(record: Record<string, A>, map: (value: A, key: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
