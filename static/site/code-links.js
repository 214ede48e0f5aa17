// Links that hold a scene's code after their #, which a browser sends to no server.

import { CODE, pageOf } from "./places.js";

export const MOST_BYTES = 200_000;
const TOO_LONG = `A link can hold ${MOST_BYTES / 1000} kB of code.`;

export async function linkTo(name, view, text) {
  const plain = new Blob([text]);
  if (plain.size > MOST_BYTES) throw new RangeError(TOO_LONG);
  const packed = await new Response(
    plain.stream().pipeThrough(new CompressionStream("deflate")),
  ).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  // The letter at the end keeps a chat program from taking a last - or _ for punctuation.
  const code = `${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}z`;
  return pageOf(name, [view, `${CODE}=${code}`].filter(Boolean).join("&"));
}

export async function textIn(code) {
  const base64 = code.slice(0, -1).replaceAll("-", "+").replaceAll("_", "/");
  let size = 0;
  const limited = new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > MOST_BYTES) throw new RangeError(TOO_LONG);
      output.enqueue(chunk);
    },
  });
  try {
    const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
    const stream = packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limited);
    return (await new Response(stream).text()).replace(/\r\n?/g, "\n");
  } catch {
    throw new Error(
      size > MOST_BYTES
        ? `This link holds too much. ${TOO_LONG}`
        : "The code in this link is cut off or damaged.",
    );
  }
}
