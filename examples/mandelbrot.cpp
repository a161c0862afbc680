// Draws the Mandelbrot set into mandelbrot.pgm, or into the file that the argument names.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <vector>

#include <mandelbrot_kernels.hpp>

namespace {

std::vector<float> evenly_spaced(float from, float to, int count) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) {
    values[i] = std::lerp(from, to, static_cast<float>(i) / static_cast<float>(count - 1));
  }
  return values;
}

// vecc rounds each operation as IEEE 754 says, so every device gives exactly this.
int expected_time(float re, float im) {
  float x = 0;
  float y = 0;
  int steps = 0;
  for (; steps < 255 && x * x + y * y <= 4; ++steps) {
    const float next_x = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next_x;
  }
  return steps;
}

}  // namespace

int main(int argc, char** argv) {
  const char* path = argc > 1 ? argv[1] : "mandelbrot.pgm";
  const std::vector<float> across = evenly_spaced(-2.2F, 1, 1024);
  const std::vector<float> down = evenly_spaced(1.2F, -1.2F, 768);

  // A row and a column broadcast to the whole picture, so no grid of points is stored.
  const vecc::Array<std::uint8_t> times =
      kernels::escape_time(across, vecc::View(down).reshape({-1, 1}));

  std::ofstream picture(path, std::ios::binary);
  picture << "P5 " << across.size() << ' ' << down.size() << " 255\n";
  const std::uint8_t* time = times.data();
  int wrong = 0;
  for (const float im : down) {
    for (const float re : across) {
      const int steps = *time++;
      wrong += steps != expected_time(re, im);
      const double shade = steps == 255 ? 0 : 16 * std::sqrt(steps);
      picture.put(static_cast<char>(static_cast<std::uint8_t>(shade)));
    }
  }
  if (!picture.flush()) {
    std::perror(path);
    return 1;
  }
  std::printf("Wrote %s: %d wrong pixels\n", path, wrong);
  return wrong == 0 ? 0 : 1;
}
