// Syntax colours for IR and HLSL.

import { element } from "./dom.js";

const IR_TOKEN = new RegExp(
  [
    /(?<note>\u00ab[^\u00bb]*\u00bb?)/,
    /(?<comment>;.*)/,
    /(?<value>[%@](?:"[^"]*"|[-\w.$]+)|!\d+)/,
    /(?<string>[!c]?"[^"]*"?)/,
    /(?<operand>\w+=)/,
    /(?<operation>\b[A-Z][\w.]*(?=\())/,
    /(?<opcode>(?<=^ *(?:[%@]\S+ = )?)[a-z_]+\b(?![.:]))/,
    /(?<type>\b(?:i\d+|float|half|double|void|label|metadata)\b)/,
    /(?<number>(?<![\w.#])-?\d[\w.+-]*)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const HLSL_WORDS =
  "break|case|cbuffer|const|continue|default|discard|do|else|export|for|groupshared|if|in|inout|namespace|" +
  "nointerpolation|out|packoffset|precise|register|return|row_major|static|struct|switch|template|typedef|while";
const HLSL_TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$))/.source,
    /(?<string>"[^"]*"?|^\s*#\s*\w+)/.source,
    `(?<operation>\\b(?:${HLSL_WORDS})\\b)`,
    /(?<value>\b(?:void|(?:bool|u?int(?:\d\d_t)?|half|float(?:\d\d_t)?|double)(?:\d(?:x\d)?)?)\b)/.source,
    /(?<number>(?<![\w.])\d[\w.]*)/.source,
  ].join("|"),
  "g",
);

function tokenize(text, pattern, makeToken) {
  const pieces = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    pieces.push(text.slice(done, match.index), makeToken(match[0], kind));
    done = match.index + match[0].length;
  }
  return [...pieces, text.slice(done)];
}

const plainToken = (text, kind) => element("span", { class: `dk-t-${kind}` }, text);

/** For each line, whether it starts inside a comment that an earlier line opened. */
export function startsInComment(lines) {
  let isInside = false;
  return lines.map((line) => {
    const wasInside = isInside;
    for (const [mark] of line.matchAll(/\/\*|\*\/|\/\//g)) {
      if (mark === "//" && !isInside) break;
      if (mark !== "//") isInside = mark === "/*";
    }
    return wasInside;
  });
}

export function colourHlsl(text, isInComment) {
  const comment = isInComment ? text.match(/^.*?(?:\*\/|$)/s)[0] : "";
  return [plainToken(comment, "comment"), ...tokenize(text.slice(comment.length), HLSL_TOKEN, plainToken)];
}

/** A value gets `data-value`, and an operation or opcode has its meaning as a tooltip. */
export function colourIr(text, store) {
  const { meanings } = store.shader;
  const meaningOf = (name) => (Object.hasOwn(meanings, name) ? `${name}: ${meanings[name]}` : null);
  return tokenize(text, IR_TOKEN, (word, kind) => {
    if (store.types.has(word)) return plainToken(word, "type");
    // In DXC's text the operation's name is in the comment.
    const isOperation = word.startsWith("@dx.op.");
    const name = isOperation ? text.match(/ {2}; (\w+)\(/)?.[1] : word.split(".")[0];
    const title = isOperation || kind === "operation" || kind === "opcode" ? meaningOf(name) : null;
    const value = kind === "value" ? word : null;
    return element("span", { class: `dk-t-${isOperation ? "operation" : kind}`, title, "data-value": value }, word);
  });
}
