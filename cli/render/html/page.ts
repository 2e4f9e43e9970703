import type { SuiteResult } from "../../../core/evidence/suite_result.ts";
import type { OutputSources } from "../../outputs.ts";

export function formatPage(suite: SuiteResult, _sources: OutputSources): string {
  return `<!doctype html><title>hilt</title><p>${suite.summary}`;
}
