import { Hono, type Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { actorQuery, historyStep, listActors } from "./actors.ts";
import { MOST_STEPS, type Answers } from "./answers.ts";
import { detailOf } from "./detail.ts";
import { fleetOf } from "./fleet.ts";
import { runningActor, type Subject } from "./subject.ts";

const actorId = z.object({ machine: z.string(), key: z.string() });
const historyQuery = actorId.extend({ limit: z.coerce.number().int().min(1).max(MOST_STEPS).default(100) });

/** Everything under /api. Each answer is worked out when it is asked for, so nothing is kept for a client. */
export function createApi(subject: Subject): Hono {
  const answers: { [Name in keyof Answers]: (c: Context) => Answers[Name] } = {
    fleet: (c) => fleetOf(subject, c.req.query("namespace")),
    charts: () => subject.charts(),
    actors: (c) => listActors(subject, parse(actorQuery, c)),
    actor: (c) => detailOf(subject, parse(actorId, c)) ?? refuse(404, "There is no such actor."),
    history(c) {
      const { machine, key, limit } = parse(historyQuery, c);
      const steps = subject.reader().steps(machine, key, limit + 1);
      return { steps: steps.slice(0, limit).map(historyStep), more: steps.length > limit };
    },
  };
  const api = new Hono().basePath("/api");
  for (const [name, answer] of Object.entries(answers)) api.get(name, (c) => c.json(answer(c)));
  return api
    .post("retry", (c) => {
      const actor = runningActor(subject, parse(actorId, c)) ?? refuse(404, "No such actor is running.");
      actor.retryNow();
      return c.body(null, 204);
    })
    .all("*", () => refuse(404, "There is no such call."))
    .onError((error, c) =>
      c.json({ error: error.message }, error instanceof HTTPException ? error.status : 500),
    );
}

function parse<T>(schema: z.ZodType<T>, c: Context): T {
  const query = schema.safeParse(c.req.query());
  return query.success ? query.data : refuse(400, z.prettifyError(query.error));
}

function refuse(status: 400 | 404, message: string): never {
  throw new HTTPException(status, { message });
}
