/** Tells whether a file has been written, even within the second that `stampOf` cannot see into. */
import { orUndefined } from "./attempt.ts";
import { digestOfFile } from "./digest.ts";
import { mayChangeUnseen, stampOf, statOf } from "./paths.ts";

/** The file's stamp and, while a write may yet leave that as it is, its digest. */
export function markOf(path: string, info: Deno.FileInfo | undefined = statOf(path)): string {
  const digest = mayChangeUnseen(info) && orUndefined(() => digestOfFile(path));
  return digest ? `${stampOf(info)}#${digest}` : stampOf(info);
}

/** The mark to keep in place of `mark`, or undefined if the file has been written since. */
export function renewedMark(
  path: string,
  mark: string | undefined,
  info: Deno.FileInfo | undefined = statOf(path),
): string | undefined {
  const [stamp, digest] = mark?.split("#") ?? [];
  if (stamp !== stampOf(info)) return undefined;
  if (!digest) return mark;
  // Asked first, since a write may follow the reading.
  const renewed = mayChangeUnseen(info) ? mark : stamp;
  return digest === orUndefined(() => digestOfFile(path)) ? renewed : undefined;
}
