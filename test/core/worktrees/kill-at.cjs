// Preloaded into Deputy, which leads a process group of its own. It counts each git call and each change to a file,
// and at the count KILL_AT kills the whole group, as stopping a container does. Git first gets KILL_AFTER_MS to work.
const [fs, processes] = [require('node:fs'), require('node:child_process')];

let count = 0;
function counting(module, name, delay) {
  const original = module[name];
  module[name] = (...args) => {
    const result = original(...args);
    if (++count !== Number(process.env.KILL_AT)) return result;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay);
    process.kill(-process.pid, 'SIGKILL');
  };
}
for (const name of ['renameSync', 'rmSync', 'chmodSync']) counting(fs, name, 0);
counting(processes, 'spawn', Number(process.env.KILL_AFTER_MS));
require('node:module').syncBuiltinESMExports();
process.on('exit', () => console.error(`points: ${count}`));
