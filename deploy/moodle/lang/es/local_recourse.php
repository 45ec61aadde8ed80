<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

/**
 * Spanish strings. They are model-translated, and no native speaker has checked them.
 *
 * @package    local_recourse
 * @copyright  2027 The Recourse authors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

$string['asyourself'] = 'Hay que volver a la cuenta y al rol propios antes de abrir Recourse.';
$string['backtoplan'] = 'Volver a mi plan de estudio';
$string['categories'] = 'Categorías de cursos';
$string['categories_desc'] = 'Se conectan todos los cursos de estas categorías y de sus subcategorías, y se envía su historial.';
$string['categoriessaved'] = 'Categorías abiertas para practicar: {$a}.';
$string['connection'] = 'Dirección de Recourse';
$string['connection_desc'] = 'Pegue la <code>plugin_address</code> que mostró <code>recourse source add</code>. Incluye el secreto.';
$string['connectioninvalid'] = 'Pegue la dirección completa, que es como https://recourse.example.edu/ingest/campus?secret=…';
$string['courses'] = 'Otros cursos';
$string['courses_desc'] = 'Los nombres cortos de otros cursos que conectar, uno por línea.';
$string['nextquestion'] = 'Siguiente pregunta';
$string['notconnected'] = 'Este curso no está conectado a Recourse.';
$string['noteblocked'] = 'La mensajería está desactivada en este sitio, o quien envía el mensaje no puede escribir a esta persona.';
$string['noteclaim'] = 'El mensaje necesita «{$a}», como texto.';
$string['notestudent'] = 'La persona destinataria no está matriculada en este curso.';
$string['noteteacher'] = 'Quien envía el mensaje no imparte este curso.';
$string['notetoken'] = 'El token falta, ha caducado o no se firmó para la conexión de este sitio.';
$string['open'] = 'Abrir Recourse';
$string['pluginname'] = 'Recourse';
$string['practice'] = 'Práctica';
$string['practicecategories'] = 'Preguntas para practicar';
$string['practicecategories_desc'] = 'Cada estudiante puede practicar las preguntas que ha terminado y que ya puede revisar. Marque una categoría para que se pueda practicar entera, con sus subcategorías. Una pregunta sigue cerrada mientras un cuestionario calificado oculto, próximo o abierto la contenga o pueda elegirla.';
$string['practiceposition'] = 'Práctica: pregunta {$a->number} de {$a->count}';
$string['practicerefused'] = 'Esta pregunta no está abierta para que la practiques.';
$string['privacy:metadata:activity'] = 'Cuándo participó la persona en el curso y en qué tipo de actividad.';
$string['privacy:metadata:answers'] = 'Las respuestas de la persona en cuestionarios y prácticas, y sus puntuaciones.';
$string['privacy:metadata:core_message'] = 'Los mensajes del profesorado se envían por la mensajería.';
$string['privacy:metadata:core_question'] = 'El motor de preguntas guarda las respuestas de práctica.';
$string['privacy:metadata:enrolment'] = 'Los roles, grupos, fechas y límites de intentos de la persona, y lo que puede abrir.';
$string['privacy:metadata:fullname'] = 'El nombre de la persona.';
$string['privacy:metadata:grades'] = 'Las calificaciones, entregas y finalización del curso de la persona.';
$string['privacy:metadata:kind'] = 'El tipo de registro, como un intento de cuestionario.';
$string['privacy:metadata:language'] = 'El idioma de la persona.';
$string['privacy:metadata:outbox'] = 'Los registros que aún hay que enviar a Recourse.';
$string['privacy:metadata:practice'] = 'Las preguntas que ha practicado una persona.';
$string['privacy:metadata:recourse'] = 'Los registros de los cursos conectados se envían a Recourse, que propone planes de estudio.';
$string['privacy:metadata:sent'] = 'Los registros que se enviaron a Recourse.';
$string['privacy:metadata:timeanswered'] = 'Cuándo se respondió a la pregunta.';
$string['privacy:metadata:userid'] = 'El ID de la persona.';
$string['recourse:learn'] = 'Ver el plan de estudio propio y practicar';
$string['recourse:openpractice'] = 'Abrir categorías de preguntas para practicar';
$string['recourse:teach'] = 'Ver toda la clase en Recourse y enviar mensajes';
$string['sendagain'] = 'Volver a enviarlo todo';
$string['sendagain_desc'] = 'Si Recourse se ha restaurado desde una copia de seguridad, vuelva a enviarlo todo. Nada se cuenta dos veces.';
$string['sendagaindone'] = 'Se volverá a enviar todo a partir de la próxima ejecución de cron.';
$string['status'] = 'Estado de Recourse';
$string['statuscourses'] = 'Cursos conectados: {$a}';
$string['statusfailed'] = 'Cambios que no se han podido enviar, explicados en el registro de tareas: {$a}';
$string['statuslastrun'] = 'Última ejecución de cron: {$a}';
$string['statuswaiting'] = 'Cambios pendientes de envío: {$a}';
$string['studyplan'] = 'Mi plan de estudio';
$string['tasksend'] = 'Enviar cambios a Recourse';
$string['tasksweep'] = 'Buscar cambios que no han llegado a Recourse';
$string['unknowncourse'] = 'Ningún curso tiene el nombre corto «{$a}».';
$string['unreachable'] = 'Recourse no ha aceptado la petición: {$a}';
