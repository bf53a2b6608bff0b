import { randomFillSync } from 'node:crypto';
import { createJimp } from '@jimp/core';
import jpeg from '@jimp/js-jpeg';
import png from '@jimp/js-png';

export const Image = createJimp({ formats: [png, jpeg] });

/** A PNG that is too large to send as it is: noise, under a transparent band. */
export function largeClearPng() {
  const image = new Image({ width: 1200, height: 1200, color: 0 });
  randomFillSync(image.bitmap.data, 1200 * 100 * 4);
  return image.getBuffer('image/png');
}

/** The first JPEG in a request. */
export function jpegIn(request: unknown) {
  const [, data = ''] = /"image\/jpeg","data":"([^"]+)"/.exec(JSON.stringify(request)) ?? [];
  return Image.fromBuffer(Buffer.from(data, 'base64'));
}
