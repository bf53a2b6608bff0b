import { join } from 'node:path';
import { CACHE } from './downloads.ts';
import { openWindow } from './window.ts';

await openWindow({ folder: join(CACHE, 'start') });
