// How many tokens some input has, before a server has counted them.

import type { Usage } from '../../protocol/usage.ts';
import type { Block } from '../../protocol/wire.ts';
import type { ModelRequest, Reply } from './provider.ts';

export interface TokenRange {
  /** For deciding what fits a window. It is a little high for prose, and about right for code. */
  readonly likely: number;
  /** For the budget. No token is shorter than a byte. */
  readonly most: number;
}

/** The size of a whole request. */
export interface PromptSize extends TokenRange {
  /** What the server counted for an earlier request that this one extends, or 0. */
  readonly least: number;
}

export const BYTES_PER_TOKEN = 3;
export const NO_TOKENS: TokenRange = { likely: 0, most: 0 };
const FRAMING: TokenRange = { likely: 5, most: 100 };
/** Images and PDFs are billed by what they show, not by the length of their encoding. */
const IMAGE: TokenRange = { likely: 1600, most: 8000 };
/** For the 20 pages that Read sends at most. */
const LARGEST_PDF: TokenRange = { likely: 60_000, most: 400_000 };

export function addTokens(a: TokenRange, b: TokenRange): TokenRange {
  return { likely: a.likely + b.likely, most: a.most + b.most };
}

export function tokensOfText(text: string): TokenRange {
  const bytes = Buffer.byteLength(text);
  return { likely: Math.ceil(bytes / BYTES_PER_TOKEN), most: bytes };
}

export function tokensOfBlocks(blocks: readonly Block[]): TokenRange {
  return blocks.reduce((sum, block) => addTokens(addTokens(sum, FRAMING), tokensOfBlock(block)), NO_TOKENS);
}

function tokensOfBlock(block: Block): TokenRange {
  if (block.type === 'text') return tokensOfText(block.text);
  if (block.type === 'image') return IMAGE;
  if (block.type !== 'document' || block.source.type !== 'base64') return tokensOfText(JSON.stringify(block));
  const { length } = block.source.data;
  return {
    likely: Math.min(IMAGE.likely + Math.ceil(length / 20), LARGEST_PDF.likely),
    most: Math.min(10 * length, LARGEST_PDF.most),
  };
}

/** The count of output tokens comes last in a stream, so a broken reply is billed by the length of what arrived. */
export function brokenUsage({ usage, content }: Reply, { maxTokens }: ModelRequest): Usage {
  const arrived = Math.ceil(JSON.stringify(content).length / 4);
  return { ...usage, outputTokens: Math.min(maxTokens, Math.max(usage.outputTokens, arrived)) };
}
