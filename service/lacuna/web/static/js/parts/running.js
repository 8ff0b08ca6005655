// Finding work that was started before this page was loaded.

import { get } from "../lib/api.js";

/** The newest unfinished job of a kind, if there is one. */
export async function runningJob(kind) {
  const { jobs } = await get("/v1/jobs");
  return jobs.find((job) => job.kind === kind && !job.finished);
}
