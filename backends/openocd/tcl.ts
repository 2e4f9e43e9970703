/**
 * `text` as one Tcl word that stands for itself. The word has no bracket, brace or control
 * character in it, so it is also safe inside a braced script.
 */
export function tclWord(text: string): string {
  const escaped = text.replace(
    /[^\w ./:=,+\u0080-\uffff-]/g,
    (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return `"${escaped}"`;
}
