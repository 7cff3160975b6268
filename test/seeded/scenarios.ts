import application from "./application.ts";
import nodegroup from "./nodegroup.ts";
import routemap from "./routemap.ts";
import subscription from "./subscription.ts";

/** Each makes a scenario for one run. */
export const SCENARIOS = { subscription, routemap, application, nodegroup };
