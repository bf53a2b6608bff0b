import { openWindow } from './window.ts';

await openWindow({ name: 'start' });
