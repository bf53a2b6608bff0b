import type { Block } from '../../protocol/wire.ts';

const FRAMING = 100;
/** Images and PDFs are billed by what they show, not by the length of their encoding. */
const MOST_FOR_IMAGE = 8000;
const MOST_FOR_PDF = 400_000;

/** The size of some input in bytes, which its count of tokens cannot exceed. */
export function weigh(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + FRAMING + weighBlock(block), 0);
}

function weighBlock(block: Block): number {
  if (block.type === 'text') return Buffer.byteLength(block.text);
  if (block.type === 'image') return MOST_FOR_IMAGE;
  const bytes = Buffer.byteLength(JSON.stringify(block));
  return block.type === 'document' && block.source.type === 'base64' ? Math.min(10 * bytes, MOST_FOR_PDF) : bytes;
}
