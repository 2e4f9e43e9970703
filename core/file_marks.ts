/** Tells whether a file has been written, even within the second that `stampOf` cannot see into. */
import { orUndefined } from "./attempt.ts";
import { digestOfFile } from "./digest.ts";
import { mayChangeUnseen, stampOf, statOf } from "./paths.ts";

export interface Mark {
  stamp: string;
  /** Whether a write may yet leave the stamp as it is, so that only the digest shows it. */
  isYoung: boolean;
  sha256?: string;
}

/**
 * The file as it is now. It is read where its stamp does not tell it from the `last` mark, and where
 * `wantsDigest` holds, which a mark that is to be kept needs for a young file.
 */
export function markOf(
  path: string,
  last?: Mark,
  wantsDigest: (isYoung: boolean) => boolean = (isYoung) => isYoung,
  info: Deno.FileInfo | undefined = statOf(path),
): Mark {
  const stamp = stampOf(info);
  const isSame = stamp === last?.stamp;
  if (isSame && !last.isYoung) return last;
  // Asked first, since a write may follow the reading.
  const isYoung = mayChangeUnseen(info);
  const isRead = isSame || wantsDigest(isYoung);
  return { stamp, isYoung, sha256: isRead ? orUndefined(() => digestOfFile(path)) : undefined };
}

export function wasWritten(last: Mark | undefined, now: Mark): boolean {
  return last?.stamp !== now.stamp || last.sha256 !== now.sha256;
}
