// Calls the service. Paths are relative, so the page also works under a gateway's prefix.

import { askForKey, currentKey } from "./key.js";

const RETRY_MS = 2000;

export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export async function send(path, options = {}) {
  for (;;) {
    const key = currentKey();
    const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(path, { ...options, headers }).catch((error) => {
      options.signal?.throwIfAborted();
      throw new Refusal({ status: 503, detail: `The service could not be reached (${error.message}).` });
    });
    if (response.ok) return response;
    if (response.status !== 401) throw new Refusal(await problemIn(response));
    if (key === currentKey()) await askForKey();
  }
}

async function problemIn(response) {
  if (response.headers.get("Content-Type") === "application/problem+json") return response.json();
  return { status: response.status, detail: `The service answered ${response.status} ${response.statusText}.` };
}

export const post = async (path, body) => (await send(path, { method: "POST", body })).json();
export const remove = (path) => send(path, { method: "DELETE" });

/** Reads JSON, and outlasts a restart of the service. */
export async function read(path, signal, headers) {
  const offline = document.querySelector("#offline");
  try {
    for (;;) {
      try {
        return await (await send(path, { signal, headers })).json();
      } catch (error) {
        if (![502, 503, 504].includes(error.problem?.status)) throw error;
        offline.hidden = false;
        await pause(RETRY_MS, signal);
      }
    }
  } finally {
    offline.hidden = true;
  }
}

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

export async function startFit(request) {
  const job = await post("fits", JSON.stringify(request));
  location.hash = `#/fits/${job.id}`;
}
