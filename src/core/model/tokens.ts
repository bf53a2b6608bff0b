import type { Block } from '../../protocol/wire.ts';

const FRAMING = 100;
/** Images and PDFs are billed by what they show, not by the length of their encoding. */
const MAX_FOR_IMAGE = 8000;
const MAX_FOR_PDF = 400_000;

/** The size of some input in bytes, which its count of tokens cannot exceed. */
export function tokenBound(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + FRAMING + blockBound(block), 0);
}

function blockBound(block: Block): number {
  if (block.type === 'text') return Buffer.byteLength(block.text);
  if (block.type === 'image') return MAX_FOR_IMAGE;
  const bytes = Buffer.byteLength(JSON.stringify(block));
  return block.type === 'document' && block.source.type === 'base64' ? Math.min(10 * bytes, MAX_FOR_PDF) : bytes;
}
