/** Tells whether a file has been written, even within the second that `stampOf` cannot see into. */
import { orUndefined } from "./attempt.ts";
import { digestOfFile } from "./digest.ts";
import { mayChangeUnseen, stampOf, statOf } from "./paths.ts";

const UNREAD = "unread";

/**
 * The file's stamp and, while a write may yet leave that as it is, its digest. If there is none to
 * be had then, the file will count as written.
 */
export function markOf(info: Deno.FileInfo | undefined, digest: () => string | undefined): string {
  return mayChangeUnseen(info)
    ? `${stampOf(info)}#${orUndefined(digest) ?? UNREAD}`
    : stampOf(info);
}

/** The mark to keep in place of `mark`, or undefined if the file has been written since. */
export function renewedMark(
  path: string,
  mark: string | undefined,
  info: Deno.FileInfo | undefined = statOf(path),
): string | undefined {
  const [stamp, digest] = mark?.split("#") ?? [];
  if (stamp !== stampOf(info) || digest === UNREAD) return undefined;
  if (!digest) return mark;
  // Asked first, since a write may follow the reading.
  const renewed = mayChangeUnseen(info) ? mark : stamp;
  return digest === orUndefined(() => digestOfFile(path)) ? renewed : undefined;
}
